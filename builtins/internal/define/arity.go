package define

import (
	"playc/ir/value"
	"playc/vm"
)

// F1 adapts a function of one parameter.
func F1[A, R any](fn func(A) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a := takes[A](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a := a.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a))
		}
	}
	return impl
}

// F2 adapts a function of two parameters.
func F2[A, B, R any](fn func(A, B) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b := takes[A](&impl), takes[B](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b := a.from(&in), b.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b))
		}
	}
	return impl
}

// F3 adapts a function of three parameters.
func F3[A, B, C, R any](fn func(A, B, C) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b, c := takes[A](&impl), takes[B](&impl), takes[C](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b, c := a.from(&in), b.from(&in), c.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b, c))
		}
	}
	return impl
}

// F4 adapts a function of four parameters.
func F4[A, B, C, D, R any](fn func(A, B, C, D) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b, c, d := takes[A](&impl), takes[B](&impl), takes[C](&impl), takes[D](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b, c, d := a.from(&in), b.from(&in), c.from(&in), d.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b, c, d))
		}
	}
	return impl
}

// F5 adapts a function of five parameters.
func F5[A, B, C, D, E, R any](fn func(A, B, C, D, E) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b, c, d, e := takes[A](&impl), takes[B](&impl), takes[C](&impl), takes[D](&impl), takes[E](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b, c, d, e := a.from(&in), b.from(&in), c.from(&in), d.from(&in), e.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b, c, d, e))
		}
	}
	return impl
}

// F6 adapts a function of six parameters.
func F6[A, B, C, D, E, F, R any](fn func(A, B, C, D, E, F) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b, c, d, e, f := takes[A](&impl), takes[B](&impl), takes[C](&impl), takes[D](&impl), takes[E](&impl), takes[F](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b, c, d, e, f := a.from(&in), b.from(&in), c.from(&in), d.from(&in), e.from(&in), f.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b, c, d, e, f))
		}
	}
	return impl
}

// F7 adapts a function of seven parameters.
func F7[A, B, C, D, E, F, G, R any](fn func(A, B, C, D, E, F, G) (R, error)) Impl {
	impl := Impl{result: gives[R]()}
	a, b, c, d, e, f, g := takes[A](&impl), takes[B](&impl), takes[C](&impl), takes[D](&impl), takes[E](&impl), takes[F](&impl), takes[G](&impl)
	impl.bind = func(params []vm.Param) builtinFunc {
		return func(env vm.Env, call vm.Call) (value.Value, error) {
			in := invocation{env: env, call: call, params: params}
			a, b, c, d, e, f, g := a.from(&in), b.from(&in), c.from(&in), d.from(&in), e.from(&in), f.from(&in), g.from(&in)
			if in.err != nil {
				return nil, in.err
			}
			return result(fn(a, b, c, d, e, f, g))
		}
	}
	return impl
}

// Total1 is F1 for a function that cannot fail.
func Total1[A, R any](fn func(A) R) Impl {
	return F1(func(a A) (R, error) { return fn(a), nil })
}

// Total2 is F2 for a function that cannot fail.
func Total2[A, B, R any](fn func(A, B) R) Impl {
	return F2(func(a A, b B) (R, error) { return fn(a, b), nil })
}
