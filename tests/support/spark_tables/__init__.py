"""Spark as the judge of how lakehand reads Iceberg tables. tests/peers/README.md describes the parts."""
