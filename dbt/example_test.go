package dbt_test

import (
	"fmt"
	"log"

	"github.com/planlab/planlab/dbt"
)

func ExampleManifest_Select() {
	manifest, err := dbt.Load("../examples/dbt")
	if err != nil {
		log.Fatal(err)
	}
	models, err := manifest.Select([]string{"+orders"}, []string{"stg_customers"})
	if err != nil {
		log.Fatal(err)
	}
	for _, model := range models {
		fmt.Println(model.Name, model.GetFile())
	}
	// Output:
	// stg_orders models/staging/stg_orders.sql
	// orders models/orders.sql
}
