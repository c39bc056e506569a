#!/usr/bin/env bash
# Stands in for Terraform in stories. Its plan file is a line that makes it look real, then the JSON.
set -eu
case $1 in
show) tail -n +2 "${!#}" ;;
apply) exit "$APPLY_EXIT_CODE" ;;
*) exit 2 ;;
esac
