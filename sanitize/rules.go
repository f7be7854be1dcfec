package sanitize

import (
	"slices"
	"strconv"

	"github.com/turnway/turnway/sanitize/internal/markdown"
)

// A Rule is a reason for removing or changing something.
type Rule struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// A Drop records one removal.
type Drop struct {
	Rule string `json:"rule"` // the Name of one of Rules
	Path string `json:"path"` // in what the model wrote, such as "messages[1].payload.buttons[0]"
}

// maxDrops bounds the record of one turn. Removals go on past it.
const maxDrops = 100

var rules []Rule

// Rules returns every rule that a Drop can name.
func Rules() []Rule { return slices.Clone(rules) }

// A reason is the name of a Rule. Only newRule makes one, so Rules is complete.
type reason string

func newRule(name, description string) reason {
	rules = append(rules, Rule{Name: name, Description: description})
	return reason(name)
}

var (
	unknownType  = newRule("unknown_type", "A message's type is not one of the eight.")
	wrongShape   = newRule("wrong_shape", "A message, or a part of one, is not the JSON that its type calls for.")
	blankText    = newRule("blank_text", "A text has nothing to show.")
	unfinished   = newRule("unfinished", "The output ended inside a message.")
	notOnChannel = newRule("not_on_channel", "The channel does not show this type of message.")
	cardAsText   = newRule("card_as_text", "The channel cannot show this card, so it became a text and a choice.")

	noFields      = newRule("no_fields", "A form or input has no valid field.")
	noButtons     = newRule("no_buttons", "A choice has no valid button.")
	noCards       = newRule("no_cards", "A carousel has no valid card.")
	cardNoTitle   = newRule("card_no_title", "A card has no title.")
	buttonNoName  = newRule("button_no_name", "A button has no name.")
	buttonNoReply = newRule("button_no_request", "A button has neither a message to send nor a URL to open.")

	badURL        = newRule("bad_url", "A URL is missing or malformed, or its scheme is not allowed there.")
	notAnImage    = newRule("not_an_image", "An image URL's path does not end in an image's extension.")
	ungroundedURL = newRule("ungrounded_url",
		"A URL is not from the instructions, knowledge or a tool, nor under an allowed URL.")

	markdownRules = map[markdown.Edit]reason{
		markdown.LinkReduced:  newRule("markdown_link", "A link without a good URL was reduced to its label."),
		markdown.ImageReduced: newRule("markdown_image", "An image without a good URL was reduced to its label."),
		markdown.DefinitionRemoved: newRule("markdown_definition",
			"A reference definition without a good URL was removed."),
		markdown.HTMLEscaped: newRule("markdown_html",
			"The opening bracket of an HTML tag outside code was escaped."),
		markdown.SyntaxEscaped: newRule("markdown_ambiguous",
			"Syntax that some renderer could read as a link or tag was escaped."),
	}
)

// A path locates a value in the model's output. It is spelled out only for a Drop.
type path struct {
	parent *path
	name   string
	index  int // -1 unless name is an array
}

// proseIndex stands for a text that is in no JSON message.
const proseIndex = -1

func messagePath(index int) *path {
	if index < 0 {
		return &path{name: "text", index: -1}
	}
	return &path{name: "messages", index: index}
}

func (p *path) member(name string) *path { return &path{parent: p, name: name, index: -1} }

func (p *path) element(name string, index int) *path {
	return &path{parent: p, name: name, index: index}
}

func (p *path) String() string {
	s := p.name
	if p.parent != nil {
		s = p.parent.String() + "." + s
	}
	if p.index >= 0 {
		s += "[" + strconv.Itoa(p.index) + "]"
	}
	return s
}

// A checker applies a Policy and records what it removes.
type checker struct {
	Policy
	drops []Drop
}

func (c *checker) drop(why reason, at *path) {
	if len(c.drops) < maxDrops {
		c.drops = append(c.drops, Drop{Rule: string(why), Path: at.String()})
	}
}
