#include "plugins/win-wfp/windows/drop_events.h"

#include "lib/net/hostname.h"

/* On a thread of the system's. */
static void CALLBACK on_event(void *context, const struct net_event *event)
{
    const struct drops *drops = context;
    const FWPM_NET_EVENT_HEADER0 *header = &event->header;
    const UINT32 needed = EVENT_HAS_PACKAGE | EVENT_HAS_REMOTE_ADDRESS;
    if ((event->type != EVENT_CLASSIFY_DROP && event->type != EVENT_CAPABILITY_DROP) ||
        (header->flags & needed) != needed || !event->package ||
        !EqualSid(event->package, drops->package))
        return;
    struct address address = address_from_v4(&(u_long){htonl(header->remoteAddrV4)});
    if (header->ipVersion == FWP_IP_VERSION_V6)
        memcpy(address.bytes, header->remoteAddrV6.byteArray16, sizeof address.bytes);
    char resource[HOSTNAME_TEXT_SIZE];
    struct hostname peer = hostname_from_address(&address, header->remotePort);
    /* No grant would let it through, so none is suggested. */
    plugin_emit(drops->host,
                (struct warden_event){
                    .flags = WARDEN_EVENT_FOLD,
                    .type = "network",
                    .action = "connect",
                    .resource = hostname_format(&peer, resource),
                    .reason = "a direct connection; on Windows a program reaches the network only "
                              "through the proxy that HTTP_PROXY and HTTPS_PROXY name",
                });
}

/* The setting is the whole machine's and outlives a crash, so Warden does not change it. */
static DWORD check_collection(const struct drops *drops)
{
    FWP_VALUE0 *collects = NULL;
    DWORD result = FwpmEngineGetOption0(drops->engine, FWPM_ENGINE_COLLECT_NET_EVENTS, &collects);
    if (result != ERROR_SUCCESS)
        return result;
    if (!collects->uint32)
        plugin_notice(drops->host, NULL,
                      "direct connections are blocked but not logged; an administrator can fix "
                      "that: netsh wfp set options netevents=on");
    FwpmFreeMemory0((void **)&collects);
    return ERROR_SUCCESS;
}

DWORD drops_start(struct drops *drops)
{
    FWPM_NET_EVENT_ENUM_TEMPLATE0 everything = {0};
    const FWPM_NET_EVENT_SUBSCRIPTION0 subscription = {.enumTemplate = &everything};
    net_event_subscribe subscribe =
        (net_event_subscribe)win_function(L"fwpuclnt.dll", "FwpmNetEventSubscribe1");
    DWORD result = subscribe ? check_collection(drops) : ERROR_PROC_NOT_FOUND;
    if (result != ERROR_SUCCESS)
        return result;
    return subscribe(drops->engine, &subscription, on_event, drops, &drops->subscription);
}

void drops_stop(struct drops *drops)
{
    if (drops->subscription)
        FwpmNetEventUnsubscribe0(drops->engine, steal(&drops->subscription));
}
