{
  description = "Tells a coding agent exactly what its change broke, from warm language servers";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      inherit ((builtins.fromTOML (builtins.readFile ./Cargo.toml)).workspace.package) version;
      systems = [ "aarch64-darwin" "aarch64-linux" "x86_64-darwin" "x86_64-linux" ];

      package =
        pkgs:
        pkgs.rustPlatform.buildRustPackage {
          pname = "lspsteer";
          inherit version;
          src = self;
          cargoLock.lockFile = ./Cargo.lock;
          cargoBuildFlags = [ "--package" "lspsteer" ];
          # The tests install language servers from the network.
          doCheck = false;
          nativeBuildInputs = [ pkgs.installShellFiles ];
          postInstall = ''
            $out/bin/lspsteer man --output $out/share/man/man1
            for shell in bash fish zsh; do
              installShellCompletion --cmd lspsteer --$shell <($out/bin/lspsteer completions $shell)
            done
          '';
          meta = {
            license = lib.licenses.mit;
            mainProgram = "lspsteer";
            platforms = systems;
          };
        };
    in
    {
      packages = lib.genAttrs systems (system: { default = package nixpkgs.legacyPackages.${system}; });
    };
}
