export const access = {
  "This device": "本设备",
  Devices: "设备",
  Tokens: "令牌",
  Agents: "代理",
  "Devices and access": "设备与访问",
  "Managing devices, tokens and agents takes the admin scope.": "管理设备、令牌和代理需要 admin 权限。",
  "An agent with a token of its own can connect as itself, and do nothing else.":
    "拥有专属令牌的代理只能以自己的身份连接，不能做其他事。",
  "Add an agent": "添加代理",
  "Has its own token": "有专属令牌",
  "Has no token of its own": "没有专属令牌",
  Online: "在线",
  Offline: "离线",
  "Rename {name}": "重命名 {name}",
  "New token for {name}": "为 {name} 生成新令牌",
  Add: "添加",
  "Rename the agent": "重命名代理",
  "Give {name} a new token?": "为 {name} 生成新令牌？",
  "It is disconnected now. If it has a token of its own, that stops working, and you must start it again with the new one.":
    "它会立即断开。如果它已有专属令牌，旧令牌将失效，你需要用新令牌重新启动它。",
  "Remove {name}?": "移除 {name}？",
  "It is disconnected, and messages that wait for it are dropped. Its history stays on its machine. If it uses the gateway's token, it comes back until you stop it there.":
    "它会断开连接，等待发给它的消息将被丢弃。历史记录仍保留在它的机器上。如果它用的是网关的令牌，在那台机器上停止它之前，它还会重新连上。",
  "Start the agent": "启动代理",
  "On its machine, in the folder to work in, run:": "在它的机器上，进入要工作的文件夹并运行：",
  "This is the token:": "令牌如下：",
  "This link signs a browser in with it:": "浏览器打开此链接即可用它登录：",
  "The new token": "新令牌",
  "Add a token": "添加令牌",
  "Pair a device": "配对设备",
  "{name} is paired.": "{name} 已配对。",
  "An address looks like https://host.example or 192.168.1.20:7337.":
    "地址应形如 https://host.example 或 192.168.1.20:7337。",
  "The gateway's address, as the phone reaches it": "手机访问网关所用的地址",
  "The last code expired unused.": "上一个配对码未使用，已过期。",
  "Show the code": "显示配对码",
  "A phone cannot reach this address. Give your HTTPS address, or start Patchbay with --http-addr :7337 and give this machine's.":
    "手机无法访问此地址。请填写你的 HTTPS 地址，或用 --http-addr :7337 启动 Patchbay 并填写本机地址。",
  "Without HTTPS the phone can chat, but gets no notifications and cannot install the app.":
    "没有 HTTPS 时，手机可以对话，但收不到通知，也无法安装应用。",
  "QR code": "二维码",
  "Scan this with the phone's camera. In an installed app, choose “Use a pairing code” and type:":
    "用手机相机扫描。在已安装的应用中，请选择“使用配对码”并输入：",
  "Pairing code": "配对码",
  "Copy the pairing link": "复制配对链接",
  "It works once, within 10 minutes.": "10 分钟内有效，仅可使用一次。",
  "Pair this device": "配对本设备",
  "Name of this device": "本设备的名称",
  Pair: "配对",
  "A code comes from {command}, or from Devices on a page that is signed in.":
    "运行 {command}，或在已登录的页面打开“设备”，即可获得配对码。",
  "Copy it now. The gateway keeps only a hash, and cannot show it again.":
    "请立即复制。网关只保存哈希值，无法再次显示。",
  "Chat, files and git": "对话、文件和 Git",
  "Answer approvals and questions": "处理审批和回答提问",
  "Terminals and previews": "终端和预览",
  "Everything, settings and access included": "全部权限，包括设置和访问管理",
  "In a day": "1 天后",
  "In 30 days": "30 天后",
  "In a year": "1 年后",
  "What it may do besides watching": "除查看外还允许",
  Reaches: "可访问",
  "All agents": "所有代理",
  "A QR code signs a phone in once. The phone then has a token of its own, which you can revoke here.":
    "手机扫一次二维码即可登录，之后它会拥有专属令牌，你可以在这里吊销。",
  "Tokens let scripts and other people in, each with only what you allow.":
    "令牌供脚本和其他人访问，每个令牌只有你授予的权限。",
  "No device is paired yet.": "还没有配对的设备。",
  "There are no tokens yet.": "还没有令牌。",
  "Paired devices": "已配对的设备",
  "Revoke {name}": "吊销 {name}",
  Revoke: "吊销",
  "Revoke {name}?": "吊销 {name}？",
  "This page uses it, so you will be signed out.": "本页面正在使用它，你将退出登录。",
  "It is signed out at once and gets no more notifications. Runs that it started go on.":
    "它会立即退出登录，不再收到通知。它发起的运行会继续。",
  "It has expired.": "已过期。",
  "Expires: {time}": "过期时间：{time}",
  "This page uses it.": "本页面正在使用。",
  "Added: {time}": "添加时间：{time}",
  Agent: "代理",
  "{name} (offline)": "{name}（离线）",
  "Connect your first agent": "连接你的第一个代理",
  "An agent runs on the machine that has your code, and dials out to this gateway. Run this in your project's folder:":
    "代理运行在存放代码的机器上，并主动连接此网关。请在项目文件夹中运行：",
  "{name} is offline": "{name} 已离线",
  "Its conversations are kept on its machine. Wake that machine, or start the agent there again with the same data folder:":
    "它的对话保存在它的机器上。请唤醒那台机器，或在那里用同一个数据文件夹重新启动代理：",
  "{token} is the one that you signed in with, or the agent's own. This page continues as soon as the agent connects.":
    "{token} 是你登录所用的令牌，或代理的专属令牌。代理一连上，本页面就会自动继续。",
  "Agent {id}": "代理 {id}",
  "Notifications need HTTPS.": "通知需要 HTTPS。",
  "This browser cannot take notifications here. On an iPhone or iPad, install the app first and turn them on in it.":
    "此浏览器无法在这里接收通知。在 iPhone 或 iPad 上，请先安装应用，再在应用内开启通知。",
  "Notifications are blocked for this site. Allow them in the browser's settings, then come back.":
    "此网站的通知已被屏蔽。请在浏览器设置中允许后再回来。",
  "Notifications are off on this device.": "本设备的通知已关闭。",
  "Notifications are on for this device.": "本设备的通知已开启。",
  "This page came over plain HTTP, where browsers allow neither notifications nor installing the app.":
    "本页面通过普通 HTTP 加载，浏览器不允许通知，也不允许安装应用。",
  "With Tailscale, run this on the gateway's machine and open the address that it prints:":
    "如果使用 Tailscale，请在网关的机器上运行以下命令，再打开它输出的地址：",
  "With a domain name that points at that machine, Caddy gets a certificate by itself:":
    "如果有指向那台机器的域名，Caddy 会自动获取证书：",
  Notifications: "通知",
  "You are told when a run needs an answer, ends or fails, unless someone is looking at it.":
    "运行需要答复、结束或失败时会通知你，除非已有人在查看。",
  "The push service took the test. It should show in a moment.": "推送服务已接收测试通知，稍后即会显示。",
  "Turn on": "开启",
  "Send a test": "发送测试通知",
  "Turn off": "关闭",
  "Choose Install app or Add to Home Screen in the browser's menu. On an iPhone it is under Share.":
    "在浏览器菜单中选择“安装应用”或“添加到主屏幕”。在 iPhone 上，该选项位于“共享”中。",
  "Patchbay can open in a window of its own, from an icon.": "Patchbay 可以从图标启动，在独立窗口中打开。",
  "This is the installed app.": "当前就是已安装的应用。",
  "Installing needs HTTPS.": "安装需要 HTTPS。",
  Install: "安装",
  "Install the app": "安装应用",
  "It picks up each new release of the gateway by itself.": "网关每次发布新版本，应用都会自动更新。",
  "Reload to use the new release": "重新加载以使用新版本",
  Update: "更新",
  "The browser did not allow notifications.": "浏览器未允许通知。",
  "The browser refused the service worker. It needs a certificate that this device trusts.":
    "浏览器拒绝了 Service Worker。它需要本设备信任的证书。",
  "Sign in to Patchbay": "登录 Patchbay",
  "Token or sign-in link": "令牌或登录链接",
  "Sign in": "登录",
  "Use a pairing code": "使用配对码",
  "The gateway did not accept this token. Check it and try again.": "网关未接受此令牌。请检查后重试。",
  "The gateway did not accept this token: {reason}.": "网关未接受此令牌：{reason}。",
  "The gateway does not answer yet. If it is behind a proxy, the proxy must pass WebSockets on.":
    "网关尚未响应。如果它位于反向代理之后，反向代理必须转发 WebSocket。",
  "Sign out": "退出登录",
  "Open the link that {command} printed when it started, or paste it here.":
    "打开 {command} 启动时输出的链接，或将它粘贴到这里。",
  "Paste the token or the sign-in link first.": "请先粘贴令牌或登录链接。",
  "A token has at most {count} characters.": "令牌最多 {count} 个字符。",
};
