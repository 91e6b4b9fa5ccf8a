"""The real `Agent`: sessions of the `claude` binary, under the guard and the sandbox."""

from dataclasses import replace

from vibe_racer.agent import binary, project_settings, skills, surroundings
from vibe_racer.agent.request import Observer, Request, SessionResult
lazy from vibe_racer.agent.session import Session  # the SDK takes a second to import


class ClaudeAgent:
    def require_ready(self) -> None:
        binary.require_login()

    def run(self, request: Request, observer: Observer) -> SessionResult:
        site = request.site
        homes = [site.project_root / ".claude", site.user_checkout / ".claude", binary.config_dir()]
        plugin = skills.bundle(request.skills, homes, site.readonly_dir / "skills" / request.lap)
        policy = surroundings.policy_for(site, request.rights, ("Skill",) if request.skills else ())
        if not request.has_tools:
            policy = replace(policy, tools=())
        project = project_settings.load(site)
        listed = policy
        if request.lists_shell and "Bash" not in policy.tools:
            listed = replace(policy, tools=(*policy.tools, "Bash"))  # so it has a sandbox behind the guard
        with surroundings.for_session(site, listed, project) as launch:
            return Session(request, policy, listed.tools, launch, project, plugin, observer).run()
