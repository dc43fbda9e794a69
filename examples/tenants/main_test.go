package main

import (
	"testing"

	"weir/sdk"
)

func TestOnlyBigTenantsGetTheFirstPartitions(t *testing.T) {
	policy, err := sdk.Configure(setup, sdk.Values{"big": "acme,globex"})
	if err != nil {
		t.Fatal(err)
	}
	for tenant, want := range map[string]int{"acme": 0, "globex": 1, "corner-shop": 2} {
		if got := policy.(sdk.Partitioner).Place(sdk.NewKey([]byte(tenant), 0, 3, 3)); got != want {
			t.Errorf("%s went to partition %d, not %d", tenant, got, want)
		}
	}
}
