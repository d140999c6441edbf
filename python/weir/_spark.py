"""Finds the event log of a live SparkSession or SparkContext."""

from typing import Any

from ._library import Error

_LISTENER_TIMEOUT_MS = 60_000


def is_session(source: object) -> bool:
    return any(
        kind.__module__.startswith("pyspark.") and kind.__name__ in ("SparkSession", "SparkContext")
        for kind in type(source).__mro__
    )


def event_log(session: Any) -> str:
    """Its place, once the driver has handed it all events so far."""
    if session.__class__.__module__.startswith("pyspark.sql.connect"):
        raise Error("a Spark Connect client does not see the event log; give the log's place")
    context = getattr(session, "sparkContext", session)
    if context._jsc is None:
        raise Error("the SparkSession has stopped; give its log, from spark.eventLog.dir")
    driver = context._jsc.sc()
    if driver.eventLogger().isEmpty():
        raise Error(
            "the SparkSession keeps no event log; start it with spark.eventLog.enabled=true "
            "and a folder in spark.eventLog.dir"
        )
    driver.listenerBus().waitUntilEmpty(_LISTENER_TIMEOUT_MS)
    writer = driver.eventLogger().get().logWriter()
    if writer.compressionCodecName().contains("lz4"):
        raise Error(
            "lz4 holds back the session's latest events; set spark.eventLog.compression.codec=zstd,"
            f" or stop the session and give {writer.logPath()}"
        )
    is_rolling = writer.getClass().getSimpleName().startswith("Rolling")
    return writer.logPath() + ("" if is_rolling else ".inprogress")


def is_idle(session: Any) -> bool:
    return not getattr(session, "sparkContext", session).statusTracker().getActiveJobsIds()
