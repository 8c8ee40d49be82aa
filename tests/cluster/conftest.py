import os
import re
import socket
import threading
from pathlib import Path

import pytest

from cluster.office import Office
from cluster.services import HADOOP, PASSWORD, SECRET, Services
from cluster.story import Story, write_inputs
from sortyard.runtime.jars import S3
from sortyard.runtime.session import add_jars

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.setdefault("SPARK_DRIVER_MEMORY", "1g")


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    started = Services(tmp_path_factory.mktemp("services"))
    yield started
    started.stop()


@pytest.fixture(scope="session")
def store(services, spark):
    """The S3 store, which this process's own Spark reaches too."""
    services.start("store")
    add_jars(spark, S3)
    for name, value in HADOOP.items():
        spark._jsc.hadoopConfiguration().set(name, value)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("data"))
    return folder


@pytest.fixture(scope="session")
def new_story(services, data, request):
    def make(name):
        services.start_all()
        request.getfixturevalue("store")
        return Story(name, services, data, request.getfixturevalue("new_home")())

    return make


@pytest.fixture(scope="session")
def new_office(spark, data, new_home, tmp_path_factory):
    """Copy an office: by default one on the local disk that has a model and has coded one month."""
    first = Office(spark, data, new_home(), tmp_path_factory.mktemp("out"))
    first.run("train")
    first.run("month")
    return lambda office=first: office.copy(tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("out"))


@pytest.fixture(scope="session")
def names_asked(services):
    """The sealed network's name server, which notes each question and knows no answer."""
    asked, server = [], socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 53))

    def serve():
        while True:
            question, client = server.recvfrom(512)
            asked.append(".".join(re.findall(r"[\w-]+", question[12:].split(b"\0")[0].decode("latin-1"))))
            server.sendto(question[:2] + b"\x81\x83" + question[4:], client)

    threading.Thread(target=serve, daemon=True).start()
    with pytest.raises(socket.gaierror):
        socket.gethostbyname("control.invalid")
    assert set(asked) == {"control.invalid"}
    asked.clear()
    return asked


@pytest.fixture
def discreet(services, names_asked):
    """The test fails if any process looks for another machine, or a credential is left in a log or record."""
    before = _without_route()
    names_asked.clear()
    yield
    assert (names_asked, _without_route()) == ([], before)
    files = [*services.folder.glob("*/log"), *services.folder.glob("worker*/work/*/*/std*")]
    files += [*services.folder.glob("driver*/.sortyard/**/*"), *services.folder.glob("mlflow/*.db")]
    contents = {file: file.read_bytes() for file in files if file.is_file()}
    for key in services.keys() if "store" in services.running else ():
        contents[key] = services.s3.get_object(Bucket="office", Key=key)["Body"].read()
    assert [name for name, held in contents.items() if re.search(f"{SECRET}|{PASSWORD}".encode(), held)] == []


def _without_route():
    """The kernel's count of attempts to reach an address outside the sealed network."""
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return counts[names.index("OutNoRoutes")]
