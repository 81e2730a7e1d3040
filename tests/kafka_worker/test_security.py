"""TLS, SASL and ACLs, on a broker that insists on them."""

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType

from scripts.broker.local import LocalBroker
from scripts.broker.security import PASSWORD, USER, Security
from tests.kafka_worker.stage import Stage
from tests.support import eventually, refusal

# Those of docs/kafka.md.
ACLS = [
    ("TOPIC", "least-posts", "LITERAL", ["READ"]),
    ("TOPIC", "least.", "PREFIXED", ["WRITE"]),
    ("TOPIC", "least.state", "LITERAL", ["READ", "DESCRIBE_CONFIGS"]),
    ("GROUP", "least", "LITERAL", ["READ"]),
    ("TRANSACTIONAL_ID", "least-", "PREFIXED", ["WRITE"]),
]


@pytest.fixture(scope="module")
def secure(broker_tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    security = Security(folder)
    (folder / "password").write_text(f"{PASSWORD}\r\n")
    with LocalBroker(security=security) as broker, Stage(broker.address, "least", folder) as stage:
        stage.create()
        for topic in ("assignments", "snapshots", "events", "dead-letters", "state"):
            stage.create(f"least.{topic}", configs={"cleanup.policy": "compact"} if topic == "state" else {})
        grants = [
            ACL(
                f"User:{user}",
                "*",
                ACLOperation[operation],
                ACLPermissionType.ALLOW,
                ResourcePattern(ResourceType[kind], name, ACLResourcePatternType[pattern]),
            )
            for user in (USER, "CN=localhost")
            for kind, name, pattern, operations in ACLS
            for operation in operations
        ]
        assert not stage.admin.create_acls(grants)["failed"]
        yield security, stage


def access(security, way):
    certificate = ["--tls-ca", security.certificate]
    login = ["--sasl-user", USER, "--sasl-password-file", security.folder / "password"]
    return {
        "certificate": ["--brokers", security.address("SSL"), *certificate, "--tls-cert", security.client_pem],
        "PLAIN": ["--brokers", security.address("SASL_PLAINTEXT"), *login, "--sasl-mechanism", "PLAIN"],
        "SCRAM": ["--brokers", security.address("SASL_SSL"), *certificate, *login],
    }[way]


@pytest.mark.parametrize("way", ["certificate", "PLAIN", "SCRAM"])
@pytest.mark.parametrize("client", ["python", "confluent"])
def test_a_worker_needs_only_the_listed_acls(secure, client, way):
    security, stage = secure
    stage.send([b"ferry fog", b"{"])
    worker = stage.worker(*access(security, way), "--client", client)
    stage.wait_until_done(worker)
    stage.assert_one_outcome_each()
    eventually(lambda: worker.get("/readyz")[0] == 200)
    assert PASSWORD not in worker.get("/metrics")[1] + worker.log
    worker.stop()


@pytest.mark.parametrize("client", ["python", "confluent"])
def test_a_refusal_names_its_cause_and_no_secret(secure, client):
    security, _ = secure
    serve = ["serve", "--input", "least-posts", "--name", "least", "--client", client]
    login = ["--brokers", security.address("SASL_SSL"), "--sasl-user", USER]
    line = refusal(*serve, *login, "--tls-ca", security.certificate, env={"STREAMTM_SASL_PASSWORD": "wrong-secret"})
    assert "authenticat" in line.lower()
    assert "wrong-secret" not in line
    assert "certificate" in refusal(*serve, *login, "--tls", env={"STREAMTM_SASL_PASSWORD": PASSWORD}).lower()
    assert "authoriz" in refusal(*serve, *access(security, "SCRAM"), "--name", "other").lower()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sasl-user someone", "needs a password"),
        ("--tls-ca absent.pem", "absent.pem: No such file"),
        ("--properties hunter2", "expected NAME=VALUE"),
        ("--properties client.id=a,acks=0", "sets acks itself"),
        ("--properties sasl.pasword=hunter2", "has no property sasl.pasword"),
        ("--properties sasl.pasword=hunter2 --client confluent", "sasl.pasword"),
        ("--properties linger.ms=hunter2", "takes a value such as"),
    ],
)
def test_a_wrong_client_setting_gets_one_line(options, cause):
    line = refusal("topics", "--brokers", "127.0.0.1:1", *options.split())
    assert cause in line
    assert "hunter2" not in line
