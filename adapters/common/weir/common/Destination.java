package weir.common;

import java.io.IOException;

/** Where the trace goes, as a series of streams that can each be read alone. */
interface Destination {
  /** Makes sure that a stream is open, and returns whether it is a new one. */
  boolean open() throws IOException;

  void write(byte[]... parts) throws IOException;

  /** Ends the stream, if one is open. */
  void close();
}
