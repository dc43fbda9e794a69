// Serves jobs with kafkajs, by the protocol that tests/harness/driver/remote describes.
'use strict'

const readline = require('node:readline')
const util = require('node:util')
const { Kafka, CompressionTypes, ConfigResourceTypes, Partitioners } = require('kafkajs')

// kafkajs logs through the console, and standard output is for replies.
globalThis.console = new console.Console(process.stderr)

const cancellers = new Map()

function reply(job, fields) {
  process.stdout.write(JSON.stringify({ id: job.id, ...fields }) + '\n')
}

async function connected(job, role, use, options) {
  const client = new Kafka({ brokers: [job.addr] })[role](options)
  await client.connect()
  try {
    return await use(client)
  } finally {
    await client.disconnect()
  }
}

// An application is told one base offset for each partition, so this counts up from it, as the application would.
async function produce(job) {
  const messages = job.records.map(([key, value]) => ({ key, value }))
  const compression = job.codec === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None
  const told = await connected(job, 'producer', (producer) => producer.send({ topic: job.topic, messages, compression }))
  const next = new Map(told.map(({ partition, baseOffset }) => [partition, BigInt(baseOffset)]))
  const partitionMetadata = Array.from({ length: await partitions(job) }, (_, partitionId) => ({ partitionId, leader: 1 }))
  const choose = Partitioners.DefaultPartitioner()
  for (const message of messages) {
    const partition = choose({ topic: job.topic, partitionMetadata, message })
    const offset = next.get(partition)
    next.set(partition, offset + 1n)
    reply(job, { ...message, partition, offset: String(offset) })
  }
}

function consume(job) {
  const read = async (consumer) => {
    await consumer.subscribe({ topics: [job.topic], fromBeginning: !job.latest })
    await new Promise((resolve, reject) => {
      let count = 0
      cancellers.set(job.id, resolve)
      consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error))
      consumer.on(consumer.events.END_BATCH_PROCESS, () => job.count > 0 && count >= job.count && resolve())
      const eachMessage = async ({ partition, message: { key, value, offset } }) => {
        count++
        reply(job, { key: String(key ?? ''), value: String(value), partition, offset })
      }
      consumer.run({ eachMessage }).catch(reject)
    })
  }
  return connected(job, 'consumer', read, { groupId: job.group })
}

const administer = (use) => (job) => connected(job, 'admin', (admin) => use(admin, job))
const resource = (name, fields) => ({ resources: [{ type: ConfigResourceTypes.TOPIC, name, ...fields }] })

const partitions = administer(async (admin, { topic }) => {
  if (!(await admin.listTopics()).includes(topic)) return 0
  return (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions.length
})

const operations = {
  produce,
  consume,
  partitions,
  create: administer(async (admin, job) => {
    const created = await admin.createTopics({ topics: [{ topic: job.topic, numPartitions: job.partitions }] })
    if (!created) throw new Error('the topic exists')
  }),
  grow: administer((admin, job) => admin.createPartitions({ topicPartitions: [{ topic: job.topic, count: job.partitions }] })),
  set: administer((admin, { topic, setting, value }) => admin.alterConfigs(resource(topic, { configEntries: [{ name: setting, value }] }))),
  get: administer(async (admin, { topic, setting }) => {
    const { resources } = await admin.describeConfigs(resource(topic, { configNames: [setting] }))
    return resources[0].configEntries[0].configValue
  }),
  delete: administer((admin, { topic }) => admin.deleteTopics({ topics: [topic] })),
}

readline.createInterface({ input: process.stdin }).on('close', () => process.exit()).on('line', (line) => {
  const job = JSON.parse(line)
  if (job.operation === 'cancel') return cancellers.get(job.id)?.()
  operations[job.operation](job).then(
    (value) => reply(job, { done: true, value: String(value) }),
    (error) => reply(job, { done: true, error: util.inspect(error) }))
})
