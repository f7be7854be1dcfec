package uiengine

// The values of [Item.Type], each with the payload it carries.
const (
	TypeText     = "text"     // *Text
	TypeChoice   = "choice"   // *Choice
	TypeVisual   = "visual"   // *Visual
	TypeCard     = "cardV2"   // *Card
	TypeCarousel = "carousel" // *Carousel
	TypeIFrame   = "iFrame"   // *IFrame
	TypeForm     = "form"     // *Form
	TypeInput    = "input"    // *Input
)

// TurnProps is one party's turn, as snapshots and history show it.
type TurnProps struct {
	From     string    `json:"from"` // "bot" or "human"
	TS       int64     `json:"ts"`   // Unix seconds
	ModelID  string    `json:"modelId,omitempty"`
	Messages []Message `json:"messages"`
}

// A Message is one item of a turn. It keeps its MID in every snapshot and in history.
type Message struct {
	From string `json:"from"`
	Type string `json:"type"` // the same as Item.Type
	TS   int64  `json:"ts"`
	MID  string `json:"mid"`
	Item Item   `json:"item"`
}

// Text is a message in Markdown.
type Text struct {
	Message string `json:"message"`
}

// Choice is a row of buttons.
type Choice struct {
	Buttons []Button `json:"buttons"`
}

// Visual is one image, given by its URL.
type Visual struct {
	Image string `json:"image"`
}

// A Card shows one thing, such as a product. Its title is plain text.
type Card struct {
	Title       string       `json:"title"`
	ImageURL    string       `json:"imageUrl,omitempty"`
	Description *Description `json:"description,omitempty"`
	Buttons     []Button     `json:"buttons,omitempty"`
}

// Description is the body of a card, in Markdown.
type Description struct {
	Text string `json:"text"`
}

// Carousel is a row of cards.
type Carousel struct {
	Cards []Card `json:"cards"`
}

// IFrame embeds a page.
type IFrame struct {
	Layout string `json:"layout"` // "vertical" (video) or "horizontal"
	URL    string `json:"url"`
}

// A Form asks for several values at once. All its strings are plain text.
type Form struct {
	Title        string        `json:"title,omitempty"`
	Description  string        `json:"description,omitempty"`
	Fields       []Field       `json:"fields"`
	SubmitButton *SubmitButton `json:"submitButton,omitempty"`
	OnSubmit     OnSubmit      `json:"onSubmit"`

	// History sets these once the user has answered. A model never can.
	IsSubmitted   bool         `json:"isSubmitted,omitempty"`
	SubmittedData []FieldValue `json:"submittedData,omitempty"`
}

// An Input asks for one value.
type Input struct {
	Field         Field    `json:"field"`
	SubmitOnEnter *bool    `json:"submitOnEnter,omitempty"`
	OnSubmit      OnSubmit `json:"onSubmit"`

	// History sets these once the user has answered. A model never can.
	IsSubmitted    bool `json:"isSubmitted,omitempty"`
	SubmittedValue any  `json:"submittedValue,omitempty"` // any JSON value
}

// FieldValue is the user's answer to one field of a form.
type FieldValue struct {
	FieldID string `json:"field_id"`
	Value   any    `json:"value"` // any JSON value
}

// SubmitButton is the look of a form's button.
type SubmitButton struct {
	Label string `json:"label,omitempty"`
	Style string `json:"style,omitempty"` // primary, secondary, success, warning or danger
}

// OnSubmit says what a client sends with an answer.
type OnSubmit struct {
	Type    string `json:"type"` // "submit_form" or "submit_input"
	Message string `json:"message,omitempty"`
}

// A Button sends a message or opens a URL. Its name is plain text.
type Button struct {
	Name    string  `json:"name"`
	Request Request `json:"request"`
}

// Request is what pressing a button does.
type Request struct {
	Type    string         `json:"type"` // "text" or "open_url"
	Payload RequestPayload `json:"payload"`
}

// RequestPayload holds Message for a "text" request and URL for an "open_url" one.
type RequestPayload struct {
	Message string `json:"message,omitempty"`
	URL     string `json:"url,omitempty"`
}

// A Field is one control of a form or input.
type Field struct {
	ID           string      `json:"id"`
	Type         string      `json:"type"` // an HTML input type, "textarea" or "select"
	Label        string      `json:"label"`
	Placeholder  string      `json:"placeholder,omitempty"`
	Required     bool        `json:"required,omitempty"`
	DefaultValue any         `json:"defaultValue,omitempty"` // a JSON string, number or boolean
	Options      []Option    `json:"options,omitempty"`
	Validation   *Validation `json:"validation,omitempty"`
}

// An Option is one answer that a field offers.
type Option struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Validation limits a field's value. A nil limit does not apply.
type Validation struct {
	MinLength    *int     `json:"minLength,omitempty"`
	MaxLength    *int     `json:"maxLength,omitempty"`
	Min          *float64 `json:"min,omitempty"`
	Max          *float64 `json:"max,omitempty"`
	Pattern      string   `json:"pattern,omitempty"`
	ErrorMessage string   `json:"errorMessage,omitempty"`
}
