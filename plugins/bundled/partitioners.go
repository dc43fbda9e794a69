package bundled

import "weir/sdk"

// placeSticky never moves a key. A new one goes where the Java client would put it, so that until the topic first
// grows that client's batches are stored whole.
func placeSticky(k sdk.Key) int {
	if k.HasHome() {
		return k.Home()
	}
	return placeMurmur2(k)
}

// placeSpread is sticky, but a growth from N to M moves (M-N)/M of the known keys to the new partitions. Jump hash
// sends just that share past the old count, wherever the keys live.
func placeSpread(k sdk.Key) int {
	if k.HasHome() && k.Partitions() > k.Previous() {
		if target := sdk.Jump(k.Hash(), k.Partitions()); target >= k.Previous() {
			return target
		}
	}
	return placeSticky(k)
}

func placeMurmur2(k sdk.Key) int { return sdk.JavaPartition(k.Bytes(), k.Partitions()) }
