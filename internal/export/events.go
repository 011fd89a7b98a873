package export

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// The field numbers of TensorBoard's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	summaryValue                                             = 1
	valueTag, valueSimple                                    = 1, 2
)

// An event is framed by its length and that length's checksum before it, and its own checksum after.
const frameHead, frameTail = 12, 4

// stepAt is the place of the step in a framed event, and stepSize its length there. It is padded,
// as varints may be, so that all of a file's events are equally long and any can be found at once.
const stepAt, stepSize = frameHead + 1 + 8 + 1, 9

// curves are the statistics to plot, where a run has them, and their tags.
var curves = [][2]string{
	{"lp", "log_posterior"},
	{"loglike", "log_likelihood"},
	{"acceptance_rate", "acceptance"},
	{"energy", "hamiltonian"},
	{"potential_energy", "potential_energy"},
	{"step_size", "step_size"},
	{"tree_depth", "tree_depth"},
	{"diverging", "diverging"},
}

// eventEncoder turns rows into events, by filling in a copy of one.
type eventEncoder struct {
	record  store.Record
	columns framework.Columns
	// energy and potential are places in columns, whose difference is the last curve if both exist.
	energy, potential int

	template []byte
	valuesAt []int
}

func newEventEncoder(record store.Record) *eventEncoder {
	e := &eventEncoder{record: record, energy: -1, potential: -1}
	var tags []string
	for _, curve := range curves {
		c, ok := record.Columns().Find(framework.GroupStats, curve[0])
		if !ok {
			continue
		}
		switch c.Name {
		case "energy":
			e.energy = len(tags)
		case "potential_energy":
			e.potential = len(tags)
		}
		e.columns, tags = append(e.columns, c), append(tags, curve[1])
	}
	if e.energy >= 0 && e.potential >= 0 {
		tags = append(tags, "kinetic_energy")
	}
	var summary []byte
	for _, tag := range tags {
		value := protowire.AppendString(protowire.AppendTag(nil, valueTag, protowire.BytesType), tag)
		value = protowire.AppendFixed32(protowire.AppendTag(value, valueSimple, protowire.Fixed32Type), 0)
		summary = protowire.AppendBytes(protowire.AppendTag(summary, summaryValue, protowire.BytesType), value)
		e.valuesAt = append(e.valuesAt, len(summary)-4)
	}
	event := append(protowire.AppendTag(timed(), eventStep, protowire.VarintType), make([]byte, stepSize)...)
	event = protowire.AppendBytes(protowire.AppendTag(event, eventSummary, protowire.BytesType), summary)
	for i := range e.valuesAt {
		e.valuesAt[i] += frameHead + len(event) - len(summary)
	}
	e.template = framed(event)
	return e
}

// timed begins an event.
func timed() []byte {
	return protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), wallTime())
}

func wallTime() uint64 { return math.Float64bits(float64(time.Now().UnixMicro()) / 1e6) }

// fileHeader is the event that opens a file.
func fileHeader() []byte {
	return framed(protowire.AppendString(protowire.AppendTag(timed(), eventFileVersion, protowire.BytesType), "brain.Event:2"))
}

func framed(event []byte) []byte {
	frame := binary.LittleEndian.AppendUint64(nil, uint64(len(event)))
	frame = binary.LittleEndian.AppendUint32(frame, maskedChecksum(frame))
	return binary.LittleEndian.AppendUint32(append(frame, event...), maskedChecksum(event))
}

// maskedChecksum is the TFRecord format's: CRC-32C, rotated right by 15 bits, plus a constant.
func maskedChecksum(data []byte) uint32 {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return (sum>>15 | sum<<17) + 0xa282ead8
}

// iteration is the one that made a row of a phase. It is the event's step.
func (e *eventEncoder) iteration(phase store.Phase, row int) int {
	if phase == store.Kept {
		return e.record.Plan.Warmup + row*max(e.record.Thin, 1)
	}
	return row * max(e.record.Thin, 1)
}

func putStep(event []byte, step int) {
	for i := range stepSize {
		event[stepAt+i] = byte(step>>(7*i)) | 0x80
	}
	event[stepAt+stepSize-1] &^= 0x80
}

// encode returns the event for the values of e.columns. It holds until the next call.
func (e *eventEncoder) encode(step int, values []float64) []byte {
	event := e.template
	binary.LittleEndian.PutUint64(event[frameHead+1:], wallTime())
	putStep(event, step)
	for i, at := range e.valuesAt {
		var v float64
		if i < len(values) {
			v = values[i]
		} else {
			v = values[e.energy] - values[e.potential]
		}
		binary.LittleEndian.PutUint32(event[at:], math.Float32bits(float32(v)))
	}
	end := len(event) - frameTail
	binary.LittleEndian.PutUint32(event[end:], maskedChecksum(event[frameHead:end]))
	return event
}

// matches reports whether a framed event is whole and has the given step.
func (e *eventEncoder) matches(event []byte, step int) bool {
	putStep(e.template, step)
	end := len(event) - frameTail
	return string(event[stepAt:][:stepSize]) == string(e.template[stepAt:][:stepSize]) &&
		binary.LittleEndian.Uint32(event[end:]) == maskedChecksum(event[frameHead:end])
}
