package bundled

import "weir/sdk"

// placeSticky never moves a key. A new one goes where the Java client would put it, so that until the topic first
// grows that client's batches are stored whole.
func placeSticky(k sdk.Key) int {
	if k.HasHome() {
		return k.Home()
	}
	return sdk.JavaPartition(k.Bytes(), k.Partitions())
}
