#!/usr/bin/env bash
# Fails if a folder of src includes from its own row or a later one of docs/architecture.md.
set -euo pipefail

grep -rE '^#include "[a-z]+/' src | awk '
    FILENAME != "-" {
        if (/^    base$/) in_table = 1
        else if (!NF) in_table = 0
        for (i = 1; in_table && i <= NF; i++) row[$i] = FNR
        next
    }
    {
        split($1, path, "/")
        split($2, header, "[\"/]")
        from = path[2]
        to = header[2]
        if (to == "weir" || to == from || (to in row && from in row && row[to] < row[from])) next
        print "against the layers of docs/architecture.md: " $0
        failed = 1
    }
    END { exit failed }' docs/architecture.md -
