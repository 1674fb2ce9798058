"""A real Debezium on a real database is the judge of how its messages are read. tests/peers/README.md tells how."""
