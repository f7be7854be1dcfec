// Package builtin registers the back ends that come with Turnway.
package builtin

import (
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/channels"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/channels/twilio"
	"github.com/turnway/turnway/internal/channels/whatsapp"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/anthropic"
	"github.com/turnway/turnway/internal/models/demo"
	"github.com/turnway/turnway/internal/models/openai"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/models/remoteagent/agui"
	"github.com/turnway/turnway/internal/models/remoteagent/aisdk"
	"github.com/turnway/turnway/internal/models/remoteagent/completions"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/command"
	"github.com/turnway/turnway/internal/tools/connector"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/tools/httptool"
	"github.com/turnway/turnway/internal/tools/objectquery"
	"github.com/turnway/turnway/internal/tools/remote"
)

// Backends returns the built-in back ends. The caller may add to the result.
func Backends() *config.Backends {
	return &config.Backends{
		Models: models.Factories{
			models.ProviderOpenAI:    openai.New,
			models.ProviderAnthropic: anthropic.New,
			models.ProviderDemo:      demo.New,
		},
		Channels: channels.Factories{
			"whatsapp": whatsapp.New,
			"twilio":   twilio.New,
		},
		Tools:    Tools(ToolServices{CRM: crm.ForChecking()}),
		CheckCRM: crm.CheckSection,
	}
}

// RemoteAgents returns what reaches remote agents, in each of their protocols.
func RemoteAgents(transports *remote.Transports) *remoteagent.Dialer {
	return &remoteagent.Dialer{
		Transports: transports,
		Protocols: map[string]remoteagent.Protocol{
			agent.ProtocolAGUI:   agui.Protocol{},
			agent.ProtocolAISDK:  aisdk.Protocol{},
			agent.ProtocolOpenAI: completions.Protocol{},
		},
	}
}

// ToolServices are what the built-in tools run on. Checking a definition needs only CRM.
type ToolServices struct {
	CRM        *crm.Service
	Transports *remote.Transports
	Connectors *connector.Client
}

// Tools returns the built-in tool types and native actions. The caller may add to the result.
func Tools(s ToolServices) *tools.Registry {
	return &tools.Registry{
		Types: map[string]tools.Type{
			tools.TypeFunction:    httptool.Function(s.Transports),
			tools.TypeAction:      httptool.Action(s.Transports),
			tools.TypeObjectQuery: objectquery.Type(s.CRM),
			tools.TypeConnectors:  connector.Type(s.Connectors),
			tools.TypeCommand:     command.Type(),
		},
		Natives: s.CRM.Natives(),
	}
}

// Previews returns, by origin, what renders a turn for each built-in channel without an
// account. imagesAsLinks is for an SMS number that cannot send MMS.
func Previews(imagesAsLinks bool) map[string]render.Target {
	previews := map[string]render.Target{}
	for _, adapter := range []channel.Channel{whatsapp.Preview(), twilio.Preview(imagesAsLinks)} {
		traits := render.TraitsOf("", adapter)
		previews[traits.Origin] = render.NewTarget(adapter, traits)
	}
	return previews
}
