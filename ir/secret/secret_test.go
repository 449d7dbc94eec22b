package secret

import "testing"

func TestName(t *testing.T) {
	for _, name := range []string{"password", "url_password", "ansible_become_pass", "API_KEY", "Authorization", "client-secret", "dbpassword"} {
		if !Name(name) {
			t.Errorf("%s is shown", name)
		}
	}
	for _, name := range []string{"", "key", "update_password", "password_file", "bypass", "tokenizer", "ssh_private_key_file"} {
		if Name(name) {
			t.Errorf("%s is hidden", name)
		}
	}
}
