package inventory_test

import (
	"context"
	"fmt"
	"log"

	"playc/ir/value"
	"playc/runtime/inventory"
)

func Example() {
	inv, err := inventory.Load(context.Background(), []string{"testdata/hosts"}, inventory.Options{})
	if err != nil {
		log.Fatal(err)
	}
	hosts, err := inv.Match("prod:!db")
	if err != nil {
		log.Fatal(err)
	}
	for _, host := range hosts {
		layers, err := inv.Layers(host, "")
		if err != nil {
			log.Fatal(err)
		}
		vars := inv.Merge(layers)
		fmt.Println(host, value.Text(vars.At("port")), value.Text(vars.At("group_names")))
	}
	// Output:
	// web01 8080 ['prod', 'web']
	// web02 80 ['prod', 'web']
}
