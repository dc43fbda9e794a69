"""The operations, with confluent-kafka."""

from contextlib import closing

from confluent_kafka import Consumer, KafkaException, Message, Producer
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions, NewTopic
from job import Job


def _tell(job: Job, message: Message) -> None:
    if message.error():
        raise KafkaException(message.error())
    offset = message.offset()
    job.tell(message.key(), message.value(), message.partition(), -1 if offset is None else offset)


def _admin(job: Job) -> AdminClient:
    """The caller must keep the client until its futures are done."""
    return AdminClient({"bootstrap.servers": job.addr})


def produce(job: Job) -> None:
    producer = Producer({"bootstrap.servers": job.addr, "compression.type": job.codec or "none"})
    for key, value in job.encoded_records():
        producer.produce(job.topic, value, key, on_delivery=lambda _, message: _tell(job, message))
    producer.flush()


def consume(job: Job) -> None:
    with closing(Consumer({"bootstrap.servers": job.addr, "group.id": job.group, "auto.offset.reset": job.reset()})) as consumer:
        consumer.subscribe([job.topic])
        while job.wants_more():
            if (message := consumer.poll(0.2)) is not None:
                _tell(job, message)


def partitions(job: Job) -> int:
    listed = _admin(job).list_topics().topics.get(job.topic)
    return len(listed.partitions) if listed else 0


def create(job: Job) -> None:
    admin = _admin(job)
    admin.create_topics([NewTopic(job.topic, job.partitions)])[job.topic].result()


def grow(job: Job) -> None:
    admin = _admin(job)
    admin.create_partitions([NewPartitions(job.topic, job.partitions)])[job.topic].result()


def set(job: Job) -> None:
    admin, entry = _admin(job), ConfigEntry(job.setting, job.value, incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", job.topic, incremental_configs=[entry])
    admin.incremental_alter_configs([resource])[resource].result()


def get(job: Job) -> str:
    admin, resource = _admin(job), ConfigResource("topic", job.topic)
    return admin.describe_configs([resource])[resource].result()[job.setting].value


def delete(job: Job) -> None:
    admin = _admin(job)
    admin.delete_topics([job.topic])[job.topic].result()
