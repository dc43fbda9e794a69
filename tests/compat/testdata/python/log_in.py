"""Sends records with kafka-python and confluent-kafka by each SASL mechanism, and reads them back in a group."""

import sys
from contextlib import closing
from itertools import islice

from confluent_kafka import Producer
from kafka import KafkaConsumer, KafkaProducer

MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


def main(address: str, user: str, password: str, name: str) -> None:
    login = {
        "bootstrap_servers": address,
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_plain_username": user,
        "sasl_plain_password": password,
    }
    for mechanism in MECHANISMS:
        with closing(KafkaProducer(sasl_mechanism=mechanism, **login)) as producer:
            producer.send(name, mechanism.encode()).get()
    for mechanism in MECHANISMS[1:]:
        sasl = {"sasl.mechanism": mechanism, "sasl.username": user, "sasl.password": password}
        producer = Producer({"bootstrap.servers": address, "security.protocol": "SASL_PLAINTEXT", **sasl})
        producer.produce(name, f"librdkafka {mechanism}")
        producer.flush()
    with closing(KafkaConsumer(name, group_id=name, auto_offset_reset="earliest", sasl_mechanism="SCRAM-SHA-512", **login)) as consumer:
        for record in islice(consumer, 2 * len(MECHANISMS) - 1):
            sys.stdout.write(record.value.decode() + "\n")


main(*sys.argv[1:])
