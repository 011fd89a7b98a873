package pluginhost

import (
	"temper.example/temper/framework"
)

// Age makes a model's plugin look like one from an older SDK.
func Age(m framework.Model) { m.(*remoteModel).worker.plugin.description.SamplersVersion = "1" }
