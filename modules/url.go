package modules

import (
	"context"
	"errors"

	"playc/ir/value"
	"playc/modules/internal/web"
	"playc/modules/module"
)

// URLOptions shape a request of ReadURL.
type URLOptions = web.Options

// ReadURL returns what a URL holds, from this process. It lends the modules' HTTP client to the
// url lookup, so that proxies, certificates and credentials work alike in both.
func ReadURL(ctx context.Context, address string, options URLOptions) (body []byte, err error) {
	spec := &module.Spec{Name: "ansible.builtin.url", Main: module.Func[struct{}](func(h *module.Handle, _ *struct{}) *value.Dict {
		body, err = web.Get(h, address, options)
		return value.NewDict(0)
	})}
	if result := module.Run(ctx, spec, &module.Request{Args: value.NewDict(0)}, nil); value.Truth(result.At("failed")) {
		return nil, errors.New(value.Text(result.At("msg")))
	}
	return body, err
}
