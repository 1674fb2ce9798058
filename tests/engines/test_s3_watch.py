"""What a watch on a folder asks of S3 while nothing changes."""

from urllib.parse import unquote

from support.catalogs import Lake
from support.cdc import at, up
from support.iceberg_cdc import IcebergFeed
from support.s3_feed import FeedOnS3
from support.watch import Watch


def watching(lakehand):
    return Watch(lakehand, "cdc", "ingest", "orders")


def is_listing_of_source(request):
    return "list-type" in request.path and "/raw/" in unquote(request.path)


def requests_of_a_pass(watch, front):
    """The requests between two listings of the source."""
    with front.lock:
        front.requests.clear()
    while sum(map(is_listing_of_source, list(front.requests))) < 2:
        watch.settle()
    requests = list(front.requests)
    first, second, *_ = (place for place, request in enumerate(requests) if is_listing_of_source(request))
    return requests[first + 1 : second]


def test_an_idle_pass_on_hudi_makes_two_requests_beside_the_listing(lakehand, bucket, front):
    feed = FeedOnS3(lakehand, bucket)
    feed.ingest(up(1, at(1), "a"))
    feed.write([up(1, at(2), "b")])
    front.requests.clear()
    with watching(lakehand) as watch:
        [batch] = [request for request in list(front.requests) if request.deletes and "probe" not in request.path]
        assert any("/day=1/" in path and ".temp" not in path for path in batch.deletes)
        assert len(requests_of_a_pass(watch, front)) == 2
        [idle] = watch.settle()["pipelines"]
    assert idle["ingest"] == feed.ingest()
    assert feed.values() == {1: "b"}


def test_an_idle_pass_on_iceberg_only_lists_the_source(lakehand, bucket, front):
    lake = Lake(lakehand.folder, "lake")
    lake.settings |= bucket.properties | {"s3.endpoint": front.endpoint}
    places = {"source": {"location": bucket.uri("raw")}, "bronze": {"location": bucket.uri("bronze")}}
    feed = IcebergFeed(lakehand, lake=lake, **places)
    path = feed.write([up(1, at(1), "a")])
    bucket.put(f"raw/{path.name}", path.read_bytes())
    with watching(lakehand) as watch:
        assert requests_of_a_pass(watch, front) == []
        [idle] = watch.settle()["pipelines"]
    assert idle["ingest"] == feed.ingest()
    assert feed.run("verify")["verify"]["rows"] == 1
