package value

import "errors"

// SealedError is the error of an inline vault that could not be decrypted.
type SealedError struct {
	Vault *Vaulted
	Err   error
}

func (e *SealedError) Error() string { return e.Err.Error() }

func (e *SealedError) Unwrap() error { return e.Err }

// VaultOf returns the inline vault that v came of, whether or not it could be decrypted, or nil.
func VaultOf(v Value) *Vaulted {
	switch v := v.(type) {
	case Str:
		if v.Origin != nil {
			return v.Origin.Vault
		}
	case *Undefined:
		if sealed, ok := errors.AsType[*SealedError](v.Err); ok {
			return sealed.Vault
		}
	}
	return nil
}
