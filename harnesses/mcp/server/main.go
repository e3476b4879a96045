// An MCP server on the official Go SDK, with as little code of its own as gives the SDK work to do.
// It serves Streamable HTTP: /mcp answers with JSON, and /events with server-sent events.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Tools that clients register live under this prefix, so they cannot replace the server's own.
const userPrefix = "user."

type registration struct {
	Name     string         `json:"name"`
	Revision string         `json:"revision,omitempty"`
	Schema   map[string]any `json:"schema,omitempty"`
}

type note struct {
	Text string `json:"text"`
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func register(server *mcp.Server, tool registration) (err error) {
	if !strings.HasPrefix(tool.Name, userPrefix) {
		return fmt.Errorf("a name must start with %q", userPrefix)
	}
	// A panic is the SDK's documented way to refuse a schema.
	defer func() {
		if refusal := recover(); refusal != nil {
			err = fmt.Errorf("%v", refusal)
		}
	}()
	mcp.AddTool(server, &mcp.Tool{Name: tool.Name, Description: tool.Revision, InputSchema: tool.Schema},
		func(context.Context, *mcp.CallToolRequest, map[string]any) (*mcp.CallToolResult, any, error) {
			return textResult(tool.Revision), nil, nil
		})
	return nil
}

func addRegistry(server *mcp.Server) {
	mcp.AddTool(server, &mcp.Tool{Name: "register"},
		func(_ context.Context, _ *mcp.CallToolRequest, tool registration) (*mcp.CallToolResult, any, error) {
			return textResult("registered"), nil, register(server, tool)
		})
	mcp.AddTool(server, &mcp.Tool{Name: "unregister"},
		func(_ context.Context, _ *mcp.CallToolRequest, tool registration) (*mcp.CallToolResult, any, error) {
			if strings.HasPrefix(tool.Name, userPrefix) {
				server.RemoveTools(tool.Name)
			}
			return textResult("unregistered"), nil, nil
		})
}

// The tool "note" stores a text for the caller's session and returns the one before.
func addNotes(server *mcp.Server) {
	var notes sync.Map
	mcp.AddTool(server, &mcp.Tool{Name: "note"},
		func(_ context.Context, request *mcp.CallToolRequest, next note) (*mcp.CallToolResult, any, error) {
			previous, _ := notes.Swap(request.Session, next.Text)
			text, _ := previous.(string)
			return textResult(text), nil, nil
		})
}

func addResourcesAndPrompts(server *mcp.Server) {
	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		contents := &mcp.ResourceContents{URI: request.Params.URI, Text: "running"}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "status", URI: "cloud://status"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "vm", URITemplate: "cloud://vm/{id}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "deploy", Arguments: []*mcp.PromptArgument{{Name: "what"}}},
		func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			content := &mcp.TextContent{Text: "Deploy " + request.Params.Arguments["what"]}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
		})
}

func main() {
	address := flag.String("listen", "127.0.0.1:3010", "the address to listen on")
	flag.Parse()

	server := mcp.NewServer(&mcp.Implementation{Name: "platform", Version: "1"}, &mcp.ServerOptions{
		PageSize:           3,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	addRegistry(server)
	addNotes(server)
	addResourcesAndPrompts(server)

	forAnyRequest := func(*http.Request) *mcp.Server { return server }
	http.Handle("/mcp", mcp.NewStreamableHTTPHandler(forAnyRequest,
		&mcp.StreamableHTTPOptions{JSONResponse: true}))
	http.Handle("/events", mcp.NewStreamableHTTPHandler(forAnyRequest,
		&mcp.StreamableHTTPOptions{SessionTimeout: time.Minute}))
	log.Fatal(http.ListenAndServe(*address, nil))
}
