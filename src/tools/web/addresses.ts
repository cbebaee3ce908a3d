// Which addresses a listed host may lead to.
import type { LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { ToolError } from '../errors.js';
import { hostOf, requireListed } from './hosts.js';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

/** Cloud hosts' own services outside the link-local range: AWS over IPv6, Alibaba and Azure. */
const METADATA = ['fd00:ec2::254', '100.100.100.200', '168.63.129.16'];

export function classify(address: string): 'public' | 'private' | 'metadata' {
  let ip = ipaddr.process(address);
  // On an IPv6-only network, NAT64 carries each IPv4 address in the last four bytes.
  if (ip instanceof ipaddr.IPv6 && ip.match(ipaddr.IPv6.parseCIDR('64:ff9b::/96'))) {
    ip = ipaddr.fromByteArray(ip.toByteArray().slice(12));
  }
  if (ip.range() === 'linkLocal' || METADATA.includes(ip.toString())) return 'metadata';
  const global = !(ip instanceof ipaddr.IPv6) || ip.match(ipaddr.IPv6.parseCIDR('2000::/3'));
  return global && ip.range() === 'unicast' ? 'public' : 'private';
}

/** Checks all that can be checked without a lookup. */
export function checkUrl(url: URL, hosts: readonly string[]): void {
  const literal = hostOf(url).replace(/^\[|\]$/g, '');
  if (requireListed(url, hosts) === 'wildcard' && ipaddr.isValid(literal)) checkAddress(url, literal, hosts);
}

/** A wildcard reaches public addresses only. No name reaches a metadata service: that takes its address. */
export function checkAddress(url: URL, address: string, hosts: readonly string[]): void {
  const kind = classify(address);
  if (kind === 'public' || (kind === 'private' && requireListed(url, hosts) === 'name')) return;
  throw new ToolError(`${url.host} leads to a private address, which this agent may not reach.`, {
    cause: `allow.hosts must list ${kind === 'private' ? 'such a host by its exact name' : 'the address itself'}.`,
    next: 'use a public address, or tell the user.',
  });
}

/** The socket connects to the very addresses that were checked, so a second DNS answer cannot slip in. */
export function checkedLookup(url: URL, hosts: readonly string[], resolver: Resolver): LookupFunction {
  return (hostname, options, callback) => {
    resolver(hostname)
      .then((addresses) => {
        for (const { address } of addresses) checkAddress(url, address, hosts);
        return addresses;
      })
      .then(
        (all) => (options.all ? callback(null, all) : callback(null, all[0]?.address ?? '', all[0]?.family)),
        (error: Error) => callback(error, []),
      );
  };
}
