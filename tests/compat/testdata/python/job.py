"""One request of the protocol that tests/harness/driver/remote describes, and its replies."""

import json
import sys
import threading
from dataclasses import dataclass, field

_printing = threading.Lock()


@dataclass
class Job:
    id: int
    operation: str
    addr: str
    topic: str
    records: list[list[str]] | None
    codec: str
    group: str
    latest: bool
    count: int
    partitions: int
    setting: str
    value: str
    cancelled: bool = field(default=False, init=False)
    told: int = field(default=0, init=False)

    def encoded_records(self) -> list[tuple[bytes, bytes]]:
        return [(key.encode(), value.encode()) for key, value in self.records or []]

    def compression(self) -> str | None:
        return None if self.codec in ("", "none") else self.codec

    def reset(self) -> str:
        return "latest" if self.latest else "earliest"

    def wants_more(self) -> bool:
        return not self.cancelled and (self.count == 0 or self.told < self.count)

    def tell(self, key: bytes | None, value: bytes, partition: int, offset: int) -> None:
        self.told += 1
        self.reply(key=(key or b"").decode(), value=value.decode(), partition=partition, offset=str(offset))

    def reply(self, **fields: object) -> None:
        with _printing:
            sys.stdout.write(json.dumps({"id": self.id, **fields}) + "\n")
            sys.stdout.flush()
