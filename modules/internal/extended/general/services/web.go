package services

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type ipifyArgs struct {
	APIURL        string `name:"api_url" default:"https://api.ipify.org/" doc:"The service to ask."`
	Timeout       int    `default:"10" doc:"Seconds to wait for it."`
	ValidateCerts bool   `default:"true" doc:"Check its certificate."`
}

var ipifySpec = module.Spec{
	Name:          "community.general.ipify_facts",
	Doc:           "Sets the fact `ipify_public_ip` to the address that the internet sees.",
	Check:         true,
	Facts:         []string{"ipify_public_ip"},
	Result:        &ir.Record{Name: "ipify_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	TestedAgainst: "a stand-in for ipify",
	Main:          module.Func[ipifyArgs](askIpify),
}

func askIpify(h *module.Handle, args *ipifyArgs) *value.Dict {
	response, err := web.Open(h, args.APIURL+"?format=json", web.Options{
		Timeout: time.Duration(args.Timeout) * time.Second, Insecure: !args.ValidateCerts, Agent: "ansible-httpget", Header: [][2]string{{"Cache-Control", "no-cache"}},
	})
	if err != nil {
		h.Failf("No valid or no response from url %s within %d seconds (timeout)", module.HideCredentials(args.APIURL), args.Timeout)
	}
	answer := objectIn(h, response)
	if !response.OK() || answer == nil {
		h.Failf("%s gave no address: %s", response.URL, response.Message())
	}
	return module.Fields("changed", false, "ansible_facts", module.Fields("ipify_public_ip", answer.At("ip")))
}

// objectIn reads an answer. It is nil unless that is an object in JSON.
func objectIn(h *module.Handle, response *web.Response) *value.Dict {
	defer response.Body.Close()
	content, err := module.ReadAll(response.Body)
	h.Must(err)
	decoded, _ := pyjson.Decode(string(content))
	object, _ := decoded.(*value.Dict)
	return object
}

type releaseArgs struct {
	User       string `is:"required" doc:"The repository's owner."`
	Repo       string `is:"required" doc:"Its name."`
	Action     string `is:"required" choices:"latest_release|create_release" doc:"What to do. A release that does not exist yet is left to the Python module."`
	Token      string `is:"secret" doc:"A token to log in with."`
	Password   string `is:"secret" doc:"The owner's password."`
	Tag        string `doc:"The tag of the release to create."`
	Target     string `is:"inert" doc:"The branch or commit of a new release."`
	Name       string `is:"inert" doc:"Its title."`
	Body       string `is:"inert" doc:"Its description."`
	Draft      bool   `is:"inert" default:"false" doc:"Leave it unpublished."`
	Prerelease bool   `is:"inert" default:"false" doc:"Mark it as a pre-release."`
}

var releaseSpec = module.Spec{
	Name:  "community.general.github_release",
	Doc:   "Finds the latest release of a repository on GitHub.",
	Check: true,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"password", "token"}}, RequiredIf: []argspec.Requirement{
		{Param: "action", Value: "create_release", Needs: []string{"tag"}},
		{Param: "action", Value: "create_release", Needs: []string{"password", "token"}, Any: true},
	}},
	Result:        &ir.Record{Name: "github_release", Fields: []ir.Field{{Name: "tag", Type: ir.Any}, {Name: "details", Type: ir.Str}}},
	TestedAgainst: "a stand-in for GitHub's API",
	Main:          module.Func[releaseArgs](findRelease),
}

func findRelease(h *module.Handle, args *releaseArgs) *value.Dict {
	options := web.Options{Agent: "playc", CAFile: h.Env.Get("REQUESTS_CA_BUNDLE"), Header: [][2]string{{"Accept", "application/vnd.github.v3.full+json"}}}
	if args.Password != "" {
		options.User, options.Password, options.ForceBasic = args.User, args.Password, true
	} else if args.Token != "" {
		options.Header, options.NoNetrc = append(options.Header, [2]string{"Authorization", "token " + args.Token}), true
	}
	get := func(path string) (answer *value.Dict, status int, complaint string) {
		response, err := web.Open(h, "https://api.github.com/"+path, options)
		h.Must(err)
		if answer = objectIn(h, response); !response.OK() || answer == nil {
			complaint = fmt.Sprintf("%d %s", response.Status, cmp.Or(value.TextOrEmpty(answer.At("message")), response.Reason))
		}
		return answer, response.Status, complaint
	}
	if args.Password != "" || args.Token != "" && !strings.HasPrefix(args.Token, "ghs_") { // an application's token has no user
		details := "Please check username and password or token for repository " + args.Repo
		if _, status, complaint := get("user"); status == http.StatusUnauthorized {
			h.Fail("Failed to connect to GitHub: "+complaint, "details", details)
		} else if complaint != "" {
			h.Fail("GitHub API error: "+complaint, "details", details)
		}
	}
	which, creates := "latest", args.Action == "create_release"
	if creates {
		which = "tags/" + url.PathEscape(args.Tag)
	}
	release, status, complaint := get("repos/" + url.PathEscape(args.User) + "/" + url.PathEscape(args.Repo) + "/releases/" + which)
	switch {
	case creates && status == http.StatusNotFound:
		h.Refuse("creating a release")
	case complaint != "":
		h.Failf("cannot get the release of %s/%s: %s", args.User, args.Repo, complaint)
	case creates:
		return module.Fields("changed", false, "msg", "Release for tag "+args.Tag+" already exists.")
	}
	return module.Fields("changed", false, "tag", release.At("tag_name"))
}
