package services

import "testing"

func TestWhatGLibWouldRejectDiffers(t *testing.T) {
	for _, pair := range [][2]string{{"(1,)", "(1)"}, {"[1]", "[1,]"}, {"'a'", "a"}, {"1", "1.0"}, {"10", "1_0"}, {"'a'", "'a"}, {"{'a': 1}", "{'a' 1}"}, {"true", "1"}} {
		if same, err := sameVariant(pair[0], pair[1]); same || err != nil {
			t.Errorf("%s and %s: same is %v, error %v", pair[0], pair[1], same, err)
		}
	}
}

func TestUncertainVariantsAreHandedOver(t *testing.T) {
	for _, pair := range [][2]string{{"<uint32 1>", "<1>"}, {"b'a'", `b"a"`}, {"@mi 1", "just 1"}} {
		if _, err := sameVariant(pair[0], pair[1]); err == nil {
			t.Errorf("%s and %s were compared", pair[0], pair[1])
		}
	}
}

func FuzzVariant(f *testing.F) {
	for _, seed := range []string{`[('a', "\u00e9\n")]`, "{'a': <uint32 1>}", "@as []", "{1, (2.5,)}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if same, err := sameVariant(text, " "+text); text != "" && err == nil && !same {
			t.Errorf("%q differs from itself", text)
		}
	})
}
