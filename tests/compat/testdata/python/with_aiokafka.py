"""The operations, with aiokafka."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import for_code
from job import Job


@asynccontextmanager
async def _admin(job: Job) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(bootstrap_servers=job.addr)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


def _check(outcome: dict) -> dict:
    """Raises the error in a part of a reply, as most of aiokafka's admin calls do not."""
    if outcome["error_code"]:
        raise for_code(outcome["error_code"])(outcome.get("error_message"))
    return outcome


async def produce(job: Job) -> None:
    async with AIOKafkaProducer(bootstrap_servers=job.addr, compression_type=job.compression()) as producer:
        sent = [(key, value, await producer.send(job.topic, value, key)) for key, value in job.encoded_records()]
        for key, value, future in sent:
            told = await future
            job.tell(key, value, told.partition, told.offset)


async def consume(job: Job) -> None:
    async with AIOKafkaConsumer(job.topic, bootstrap_servers=job.addr, group_id=job.group, auto_offset_reset=job.reset()) as consumer:
        while job.wants_more():
            for records in (await consumer.getmany(timeout_ms=200)).values():
                for record in records:
                    job.tell(record.key, record.value, record.partition, record.offset)


async def partitions(job: Job) -> int:
    async with _admin(job) as admin:
        return sum(len(topic["partitions"]) for topic in await admin.describe_topics() if topic["topic"] == job.topic)


async def create(job: Job) -> None:
    async with _admin(job) as admin:
        reply = await admin.create_topics([NewTopic(job.topic, job.partitions, 1)])
        _check(reply.to_object()["topic_errors"][0])


async def grow(job: Job) -> None:
    async with _admin(job) as admin:
        await admin.create_partitions({job.topic: NewPartitions(job.partitions)})


async def set(job: Job) -> None:
    async with _admin(job) as admin:
        [reply] = await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, job.topic, {job.setting: job.value})])
        _check(reply.to_object()["resources"][0])


async def get(job: Job) -> str:
    async with _admin(job) as admin:
        [reply] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, job.topic, {job.setting: None})])
        return _check(reply.to_object()["resources"][0])["config_entries"][0]["config_value"]


async def delete(job: Job) -> None:
    async with _admin(job) as admin:
        reply = await admin.delete_topics([job.topic])
        _check(reply.to_object()["topic_error_codes"][0])
