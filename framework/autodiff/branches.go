package autodiff

// sumOfBranches returns Σ v for a [Where] on data, as a censored likelihood is, with each branch worked
// out on its own rows alone. It returns the zero Value for any other v, or if that would copy too much data.
func sumOfBranches(v Value) Value {
	if !v.made(fnWhere) || v.rank != 1 || v.rows < fewestRepeatedRows || v.args[0].varies() {
		return Value{}
	}
	found := &repeats{seen: map[Value]bool{}}
	if !found.collect(v) || len(found.columns)*v.rows > mostPacked {
		return Value{}
	}
	var rows [2][]int
	for row, condition := range v.args[0].data {
		branch := int(truth(condition == 0))
		rows[branch] = append(rows[branch], row)
	}
	result := v.graph.Const(0)
	for i, branch := range v.args[1:] {
		if len(rows[i]) > 0 {
			chosen := &repeats{first: rows[i], copies: map[Value]Value{}}
			result = result.Add(Sum(chosen.distinct(branch).spread(vector(len(rows[i])))))
		}
	}
	return result
}
