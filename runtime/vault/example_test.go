package vault_test

import (
	"bytes"
	"fmt"
	"log"

	"playc/runtime/vault"
)

func Example() {
	var keyring vault.Keyring
	keyring.Add("prod", []byte("correct horse"))

	sealed, err := keyring.Encrypt([]byte("db_password: hunter2"), "prod")
	if err != nil {
		log.Fatal(err)
	}
	opened, err := keyring.Decrypt(sealed)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s\n", bytes.Fields(sealed)[0], opened)
	// Output:
	// $ANSIBLE_VAULT;1.2;AES256;prod
	// db_password: hunter2
}
