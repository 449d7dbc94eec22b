"""Prints texts.jsonl: texts with what Python's json makes of them. Run it with the reference's Python."""
import json

TEXTS = ['{"b": [1, {}, [], {"x": null}], "a": true, "b2": false}', '{"a": 1, "a": 2}', " [1.0, -0, 1e3, 1E-7, 1e999] ",
         "[NaN, Infinity, -Infinity, 123456789012345678901234567890]", r'"\u00e9\ud83d\ude00\/\b\u0001\u007f\udce9é"',
         "", "[1,]", '{"a": 1,}', "{'a': 1}", '{"a" 1}', "[1 2]", '\n["é", x]', "01", "1.", "1e", "-", '"a', '"a\\',
         r'"\x"', r'"\u12"', '"\n"', "\ufeff1", "nul", "{} {}", "[", "{"]

for text in TEXTS:
    try:
        value = json.loads(text)
        want = [json.dumps(value), json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False),
                json.dumps(value, indent=0, separators=(";", "="))]
    except ValueError as error:
        want = [str(error)]
    print(json.dumps([text, *want]))
