package components

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/checksum"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
)

// Hashes returns the SHA-256 of the data file and of each plugin, by config table.
func (p *Set) Hashes() (map[string]string, error) {
	hashes := map[string]string{}
	var err error
	if p.Data != nil {
		if hashes["data"], err = checksum.SHA256(p.Config.Path(p.Config.Data)); err != nil {
			return nil, err
		}
	}
	for table, source := range p.sources {
		if hashes[table], err = source.Hash(); err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

// hashValues identifies data by what a model sees, so that a file saved in another way is the same.
func hashValues(d *framework.Data) string {
	sum := sha256.New()
	byName := func(a, b *framework.Array) int { return strings.Compare(a.Name, b.Name) }
	for _, a := range slices.SortedStableFunc(slices.Values(d.Arrays), byName) {
		fmt.Fprintf(sum, "%q %v %q %d\n", a.Name, a.Shape, a.Levels, len(a.Values))
		sum.Write(vec.Bytes(a.Values))
		if !d.FirstEdition {
			sum.Write(vec.Bytes(a.WithNaN))
		}
		if a.Gapped != nil {
			sum.Write(vec.Bytes(a.Gapped.Values))
		}
		if a.Values == nil && a.Days != nil {
			sum.Write(vec.Bytes(a.Days.Values))
		}
	}
	return fmt.Sprintf("values with the hash %.8x", sum.Sum(nil))
}

// hashSupports identifies parameters by their names, shapes, kinds and bounds.
func hashSupports(params framework.Params) string {
	var text []byte
	for _, p := range params {
		text = fmt.Appendf(text, "%q %v %d", p.Name, p.Shape, p.Kind)
		for i := range p.Size() {
			lower, upper := p.Bounds(i)
			text, _ = binary.Append(text, binary.LittleEndian, []float64{lower, upper}) // floats cannot fail
		}
	}
	return fmt.Sprintf("names, shapes and bounds with the hash %.8x", sha256.Sum256(text))
}

// Identity holds everything in the config and its files that decides the draws.
func (p *Set) Identity() config.Identity {
	model := config.Entry{Info: p.Entry.Info, Given: p.options}
	if p.Config.Model.Options["python"] != nil {
		model.Name = "" // a function's name is its file's, which may move
	}
	proposals := make([]config.Entry, len(p.moves))
	for i, move := range p.moves {
		proposals[i] = config.Entry{Info: move.Proposal.Info, Given: move.Options}
	}
	identity := p.Config.Identity(model, config.Entry{Info: p.Sampler.Info, Given: p.Config.Sampler.Options}, proposals)
	maps.Copy(identity, p.priorTables)
	identity["seed"] = fmt.Sprint(int64(p.Seed))
	if p.Edition > 1 {
		identity[store.EditionKey] = strconv.Itoa(p.Edition)
	}
	if len(p.Config.Params) == 0 {
		identity[ownParamsKey] = hashSupports(p.Spec().Params)
	}
	if p.Data != nil {
		identity["model.data"] = hashValues(p.Data)
	}
	return identity
}

// CheckData refuses data other than a run was fitted to.
func (p *Set) CheckData(run *store.Run) error {
	if p.Data == nil || hashValues(p.Data) == run.Record.Identity["model.data"] {
		return nil
	}
	// A run of the first edition read some columns otherwise, but had all the rows of the same file.
	path := p.Config.Path(p.Config.Data)
	if hash, err := checksum.SHA256(path); err == nil && p.Edition == 1 && p.Data.Notes == nil && hash == run.Record.Hashes["data"] {
		return nil
	}
	return framework.Invalid("", "%s has changed since %s was fitted to it; restore it, or run again", path, run.Dir)
}

const ownParamsKey = "the model's own parameters"

// HasParamsOf reports whether the model has the parameters that a run stored.
func (p *Set) HasParamsOf(record store.Record) bool {
	offset := 0
	for _, param := range p.Spec().Params {
		if c, ok := record.Columns().Find(framework.GroupPosterior, param.Name); !ok || c.Offset != offset || c.Size() != param.Size() {
			return false
		}
		offset += param.Size()
	}
	was := record.Identity[ownParamsKey]
	return was == "" || was == hashSupports(p.Spec().Params)
}
