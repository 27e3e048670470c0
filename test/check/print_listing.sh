#!/bin/sh
# Stands in for `nvdisasm -c FILE` where the file already holds a listing.
exec cat "$2"
