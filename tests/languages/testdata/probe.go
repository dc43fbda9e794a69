// Echoes all that the SDK hands it. The test appends the line that registers it.
package main

import "weir/sdk"

func fold(numbers ...int64) (sum int64) {
	for _, number := range numbers {
		sum = sum*31 + number
	}
	return sum & (1<<63 - 1)
}

func partitioner(p *sdk.Params) sdk.Policy {
	shift, scale, loud := p.Int("shift", -3, "a number"), p.Float("scale", 1.5, "a fraction"), int64(0)
	if p.Bool("loud", true, "a switch") {
		loud = 1
	}
	header := p.String("header", "tenant", "a text")
	if shift > 100 {
		p.Refuse("shift is too large")
	}
	return sdk.Partitioner{Homes: true, Place: func(k sdk.Key) int {
		return int(fold(int64(k.Hash()), int64(sdk.Jump(k.Hash(), k.Partitions())), int64(sdk.Murmur2(k.Bytes())),
			int64(sdk.JavaPartition(k.Bytes(), k.Partitions())), int64(k.Home()), int64(k.Previous()),
			shift, int64(scale*100), loud) % int64(k.Partitions()))
	}, Key: func(r sdk.Record) []byte {
		if found := r.Header(header); found != nil {
			return found
		} else if r.Key != nil {
			return r.Key
		}
		return r.Value
	}}
}

func main() {}
