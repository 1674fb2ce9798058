"""A capture whose files and tables lie on S3."""

import json

import pytest

from support.many_tables import Tables


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_files_are_captured_applied_and_expired_on_s3(lakehand, shop, bucket, target):
    lakehand.env |= bucket.env
    # The folder of this table's captured files has a percent sign.
    shop.run("""create table "order lines" (id int primary key, v text); insert into "order lines" values (1, 'a')""")
    source = shop.source(location=bucket.uri("raw"))
    tables = Tables(lakehand, source, target, bronze={"location": bucket.uri("bronze/{table}")})
    tables.run("ingest")
    shop.run("""insert into "order lines" values (2, 'b'); delete from "order lines" where id = 1""")
    assert tables.run("verify", "--against-source")["public.order lines"]["verify"]["source"]["rows"] == 1

    tables.configure({"keep": "0s"})
    with tables.watch() as watch:
        for value in "cd":
            shop.run('update "order lines" set v = %s', [value])
            assert watch.settle()["status"] == "ok"
    assert bucket.files("raw") == ["_lakehand/checkpoint.json"]
    assert len(json.loads(bucket.get("raw/_lakehand/checkpoint.json"))["writers"]) <= 1
    printed = lakehand("cat", "shop/public.order lines", "--columns", "id,v", "--format", "csv").stdout
    assert printed.split() == ["id,v", "2,d"]
