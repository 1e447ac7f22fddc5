"""The release. The package's metadata reads it from here."""

VERSION = "0.3.0"
