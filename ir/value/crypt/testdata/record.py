"""Prints hashes.tsv: scheme, secret, salt, rounds and passlib's hash. Run it with the reference's Python."""
import bcrypt
import passlib.hash

SCHEMES = [("md5_crypt", "abc", 0), ("apr_md5_crypt", "saltsalt", 0), ("sha256_crypt", "a./9", 5000),
           ("sha512_crypt", "0123456789abcdef", 1001), ("pbkdf2_sha1", "a b", 3), ("pbkdf2_sha256", "salt", 2),
           ("pbkdf2_sha512", "salt>>>", 1), ("ldap_md5", "", 0), ("ldap_sha1", "", 0), ("ldap_salted_sha1", "salt", 0)]

for secret in ["", "sécret", "long" * 17]:
    for name, salt, rounds in SCHEMES:
        settings = {"salt": salt if name.endswith("crypt") else salt.encode(), "rounds": rounds}
        scheme = getattr(passlib.hash, name).using(**{key: given for key, given in settings.items() if given})
        print(name, secret, salt, rounds, scheme.hash(secret), sep="\t")
    salt = "abcdefghijklmnopqrstuu"
    print("bcrypt", secret, salt, 4, bcrypt.hashpw(secret.encode(), f"$2b$04${salt}".encode()).decode(), sep="\t")
