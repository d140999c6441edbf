#!/usr/bin/env bash
# The wheel in a fresh environment outside the checkout: the example notebook on real PySpark.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

python3 -m venv "$scratch/environment"
export PATH=$scratch/environment/bin:$PATH SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost
pip install --quiet --disable-pip-version-check ".[pandas]" pyspark==4.1.2 nbclient ipykernel
cp examples/python/skewed-join.ipynb tests/extra/notebook.py "$scratch"
(cd "$scratch" && python notebook.py skewed-join.ipynb cell.html)
web/install
node web/test/cell.js "$scratch/cell.html"
