// Command moody is a partitioner that misbehaves when its key or a parameter asks it to.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"weir/sdk"
)

var hoard [][]byte

func init() {
	sdk.RegisterSetup(func(p *sdk.Params) sdk.Policy {
		shift := p.Int("shift", 0, "added to every partition")
		if shift < 0 {
			p.Refuse("shift cannot be negative")
		}
		return sdk.Partitioner{Key: tenant, Place: func(k sdk.Key) int { return (place(k) + int(shift)) % 1000 }}
	})
}

func tenant(r sdk.Record) []byte {
	var value struct{ Tenant string }
	if json.Unmarshal(r.Value, &value) == nil && value.Tenant != "" {
		return []byte(value.Tenant)
	}
	return r.Header("tenant")
}

func place(k sdk.Key) int {
	switch string(k.Bytes()) {
	case "loop":
		for {
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "panic":
		panic("no tenant \x1b[2J")
	case "hoard":
		hoard = append(hoard, make([]byte, 100<<20))
	case "far":
		return 999
	case "flood":
		for range 200 {
			fmt.Println("chatter")
		}
	case "world":
		panic(fmt.Sprint("sees ", len(os.Environ()), " ", time.Now().Unix()))
	}
	return sdk.Jump(k.Hash(), k.Partitions())
}

func main() {}
