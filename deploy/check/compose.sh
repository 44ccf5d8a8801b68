#!/usr/bin/env bash
# Compose accepts both files, and the cluster's nginx configuration passes WebSockets to a gateway when others are down.
source "$(dirname "$0")/common.sh"
PATH="$PATH:/usr/sbin"
need go nginx python3
if command -v docker-compose >/dev/null; then compose=(docker-compose); else need docker; compose=(docker compose); fi
for file in compose.yaml deploy/cluster/compose.yaml; do
  has "PATCHBAY_TOKEN: $token" env PATCHBAY_TOKEN="$token" POSTGRES_PASSWORD=secret "${compose[@]}" -f "$repo/$file" config
done

"$repo/deploy/build.sh" "linux/$(go env GOARCH)" "$work/patchbay"
background "$work/gateway.log" "$work/patchbay" serve --token "$token" --data-dir "$work/data" --http-addr 127.0.0.1:0
address="$(await "$work/gateway.log" '127.0.0.1:[0-9]+')"
front="127.0.0.1:$(free_port)"
sed -E "s|(gateway[12]):8080|unix:$work/\1|; s|gateway3:8080|$address|; s|listen 8080|listen $front|" "$repo/deploy/cluster/nginx.conf" > "$work/site.conf"
cat > "$work/nginx.conf" <<END
error_log stderr notice; daemon off; user root; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  include site.conf;
}
END
background "$work/nginx.log" nginx -e stderr -p "$work" -c "$work/nginx.conf"
await "$work/nginx.log" 'start worker process ' > /dev/null
has 'ok +WebSocket' "$work/patchbay" doctor --gateway "http://$front" --token "$token" --data-dir "$work/data"
