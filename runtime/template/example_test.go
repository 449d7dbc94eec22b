package template_test

import (
	"context"
	"errors"
	"fmt"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/template"
)

func Example() {
	engine, ctx := template.New(template.Options{}), context.Background()
	vars := value.NewDict(2).
		Set("hosts", value.Strings([]string{"web2", "web1"})).
		Set("port", value.Int(8080))

	upstreams, _ := engine.Value(ctx, "{{ hosts | sort | product([port]) | map('join', ':') }}", vars)
	fmt.Println(value.Repr(upstreams))

	privileged, _ := engine.Condition(ctx, "port < 1024", vars)
	fmt.Println(privileged)

	_, err := engine.Value(ctx, "listen {{ prot }};", vars)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		fmt.Println(d, d.Hint)
	}
	// Output:
	// ['web1:8080', 'web2:8080']
	// false
	// <string>:1:11: 'prot' is undefined Did you mean 'port'?
}
