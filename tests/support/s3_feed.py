"""A pipeline with its change files and both tables on S3."""

import os

from support.cdc import Feed, by_key, hudi_rs

LEASE = "bronze/.hoodie/.lakehand/lease.json"


class FeedOnS3(Feed):
    def __init__(self, lakehand, bucket):
        self.bucket = bucket
        source = {"location": bucket.uri("raw")}
        bronze = {"location": bucket.uri("bronze"), "keep-versions": 1}
        super().__init__(lakehand, source=source, bronze=bronze, silver={"location": bucket.uri("silver")})

    def write(self, changes, **options):
        path = super().write(changes, **options)
        self.bucket.put(f"raw/{path.name}", path.read_bytes())

    def read(self, table):
        options = {
            name.lower(): os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")
        }
        return hudi_rs(
            self.bucket.uri(table), options | {"aws_endpoint_url": self.bucket.endpoint, "aws_allow_http": "true"}
        )

    def rows(self):
        return by_key(self.read("bronze"))
