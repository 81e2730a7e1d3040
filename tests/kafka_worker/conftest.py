import os
import uuid

import pytest

from scripts.broker.local import BrokerUnavailable, LocalBroker, check_tools
from tests.kafka_worker.stage import Stage


@pytest.fixture(scope="session")
def broker_tools():
    try:
        check_tools()
    except BrokerUnavailable as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{missing}, or name a broker in STREAMTM_TEST_BROKERS")


@pytest.fixture(scope="session")
def brokers(request):
    if named := os.environ.get("STREAMTM_TEST_BROKERS"):
        yield named
    else:
        request.getfixturevalue("broker_tools")
        with LocalBroker() as broker:
            yield broker.address


@pytest.fixture
def stage(brokers, tmp_path):
    with Stage(brokers, f"test-{uuid.uuid4().hex[:8]}", tmp_path) as stage:
        yield stage


@pytest.fixture(params=["python", "confluent"])
def client(request, stage):
    """Has the stage's workers use each client in turn."""
    stage.client = request.param
    return request.param
