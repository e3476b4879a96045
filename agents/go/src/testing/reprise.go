// Feeds a fuzz target with the inputs of `reprise fuzz`.
//
// An input holds the target's arguments in order. Numbers are little-endian, at their own size.
// The last string or []byte takes what is left after all the others, and each earlier one follows
// its length in two bytes. What the input is too short for is zero.

package testing

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"unsafe"
)

//go:linkname repriseBeginFuzzing runtime.repriseBeginFuzzing
func repriseBeginFuzzing() bool

//go:linkname repriseOfferSeeds runtime.repriseOfferSeeds
func repriseOfferSeeds(seeds [][]byte)

//go:linkname repriseInput runtime.repriseInput
func repriseInput() []byte

//go:linkname repriseEndFuzzing runtime.repriseEndFuzzing
func repriseEndFuzzing()

func repriseIsText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice
}

// repriseLayout returns the arguments' indices as an input holds them, and that of the open-ended
// one, or -1.
func repriseLayout(types []reflect.Type) (order []int, last int) {
	last = -1
	for i, t := range types {
		order = append(order, i)
		if repriseIsText(t) {
			last = i
		}
	}
	if last >= 0 {
		order = append(slices.Delete(order, last, last+1), last)
	}
	return
}

func repriseBytesOf(number reflect.Value) []byte {
	return unsafe.Slice((*byte)(number.Addr().UnsafePointer()), number.Type().Size())
}

func repriseDecode(input []byte, types []reflect.Type) []any {
	take := func(size int) []byte {
		part := input[:min(size, len(input))]
		input = input[len(part):]
		return part
	}
	values := make([]any, len(types))
	order, last := repriseLayout(types)
	for _, i := range order {
		value := reflect.New(types[i]).Elem()
		switch {
		case repriseIsText(types[i]):
			size := len(input)
			if i != last {
				var length [2]byte
				copy(length[:], take(2))
				size = int(length[0]) | int(length[1])<<8
			}
			value = reflect.ValueOf(slices.Clip(append([]byte{}, take(size)...))).Convert(types[i])
		case types[i].Kind() == reflect.Bool:
			part := take(1)
			value.SetBool(len(part) == 1 && part[0]&1 != 0)
		default:
			copy(repriseBytesOf(value), take(int(types[i].Size())))
		}
		values[i] = value.Interface()
	}
	return values
}

func repriseEncode(values []any, types []reflect.Type) (input []byte) {
	order, last := repriseLayout(types)
	for _, i := range order {
		value := reflect.New(types[i]).Elem()
		value.Set(reflect.ValueOf(values[i]))
		if !repriseIsText(types[i]) {
			input = append(input, repriseBytesOf(value)...)
			continue
		}
		text := value.Convert(reflect.TypeFor[[]byte]()).Bytes()
		if i != last {
			text = text[:min(len(text), 0xffff)]
			input = append(input, byte(len(text)), byte(len(text)>>8))
		}
		input = append(input, text...)
	}
	return
}

// reprisePrintEntry prints what a file in testdata/fuzz would hold, for `go test` to run.
func reprisePrintEntry(values []any) {
	fmt.Println("go test fuzz v1")
	for _, value := range values {
		switch value := value.(type) {
		case []byte:
			fmt.Printf("[]byte(%q)\n", value)
		case string:
			fmt.Printf("string(%q)\n", value)
		default:
			fmt.Printf("%T(%v)\n", value, value)
		}
	}
}

// repriseFuzz returns only if `reprise fuzz` has not started the program.
func (f *F) repriseFuzz(types []reflect.Type, run func(io.Writer, corpusEntry) bool) {
	var seeds [][]byte
	for _, entry := range f.corpus {
		// Under `go test -fuzz` the seeds from files have no values.
		if entry.Values != nil {
			seeds = append(seeds, repriseEncode(entry.Values, types))
		}
	}
	if !repriseBeginFuzzing() {
		return
	}
	repriseOfferSeeds(seeds)
	if run(f.w, corpusEntry{Values: repriseDecode(repriseInput(), types)}) {
		repriseEndFuzzing()
	}
	// The target may have changed its arguments.
	reprisePrintEntry(repriseDecode(repriseInput(), types))
	f.report()
	os.Exit(1)
}
