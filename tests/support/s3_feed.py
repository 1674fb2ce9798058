"""A pipeline with its change files and both tables on S3."""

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
        return hudi_rs(self.bucket.uri(table), self.bucket.endpoint)

    def rows(self):
        return by_key(self.read("bronze"))
