package bundled

import "weir/sdk"

// decideDurable acknowledges only what a power cut cannot take, whatever acks the producer asked for.
func decideDurable(sdk.Unsynced) sdk.FlushPlan { return sdk.FlushPlan{SyncWithin: 0, Wait: true} }

// decideOS leaves writing to the kernel, as Apache Kafka does.
func decideOS(sdk.Unsynced) sdk.FlushPlan { return sdk.FlushPlan{SyncWithin: sdk.Never} }
