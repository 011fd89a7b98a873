package transform

import "temper.example/temper/framework"

// Whole makes the transform of all the parameters to free coordinates.
func Whole(params framework.Params) *Transform {
	all := make([]int, len(params))
	for i := range all {
		all[i] = i
	}
	return Free(params, all)
}
